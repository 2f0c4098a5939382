"""Compiled code, and the message-passing primitives built on it."""
