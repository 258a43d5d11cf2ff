"""Tasks, randomisation and the training of policies. `quadc.gym` gives the tasks to Gymnasium."""
