"""The review loop. Only routes.py knows about HTTP."""
