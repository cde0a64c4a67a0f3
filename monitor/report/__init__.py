"""What leaves the control room: statistics in words and plots, belts as GeoJSON, and the situation report."""
