"""The ways in which bytes reach us, one file each. None knows a format, and none reconnects by itself."""
