"""Maps, clusters, the audit and quality figures. They know nothing of stores."""
