"""HTML reports, and the templates, stylesheet and charts that they share with the site."""
