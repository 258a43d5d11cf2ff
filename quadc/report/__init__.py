"""What the offline pages share: their frame, their scripts, and the look of a figure."""

from quadc.report.scripted import scripted_page
