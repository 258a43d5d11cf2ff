"""The network service: one running world, whose vehicles other programs fly over Zenoh."""
