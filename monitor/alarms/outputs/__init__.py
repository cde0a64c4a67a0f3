"""Where alarms go besides the display. Only a live watch opens any of these, and none can hold it up."""
