"""Search spaces, engines, and the one ask/tell loop."""
