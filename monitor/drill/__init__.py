"""Made-up earthquakes to practise on. Nothing here can reach the store or an output."""
