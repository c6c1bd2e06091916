"""The tagging server and the review site. They need the web extra."""
