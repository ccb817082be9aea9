"""The HTML report about a dataset: `page` assembles it, from one module for each section."""
