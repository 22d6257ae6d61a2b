"""Following any agent through the sessions that it stores. Its profile and its importer know the rest."""
