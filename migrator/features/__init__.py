"""Each command other than `verify`, in a folder of its own. They call the pipeline, which knows none of them."""
