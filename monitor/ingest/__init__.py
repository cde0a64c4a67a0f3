"""The asyncio layer that carries feeds and files into the store."""
