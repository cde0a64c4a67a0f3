"""The outside world as Reports: formats, files and transports."""
