"""Flies the firmware in QEMU, and compares its bits with the host's."""
