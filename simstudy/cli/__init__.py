"""The command line: parse, call, print. Commands import what they need, so that help is quick."""
