"""Files of places and shapes, as tables or in GIS formats. Sites and layers are both read through here."""
