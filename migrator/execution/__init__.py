"""Launches games on every core, takes them through their steps, and caches the results. It judges nothing."""
