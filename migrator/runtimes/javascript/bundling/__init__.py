"""Builds a game's sources together with its adapter, where a page or Node cannot run them as they are.

The Node scripts that drive Vite and esbuild are in `../bundler/`. See `docs/typescript.md`.
"""
