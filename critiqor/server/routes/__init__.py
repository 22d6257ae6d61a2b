"""The JSON routes, one module for each part of the page. docs/dashboard.md lists them."""
