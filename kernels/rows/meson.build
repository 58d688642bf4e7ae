engine_headers = [
]
