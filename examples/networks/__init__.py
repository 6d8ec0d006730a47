"""The networks of the examples, written against `Function`."""
