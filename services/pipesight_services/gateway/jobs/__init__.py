"""The work that goes on behind the API: analyses, webhooks and housekeeping."""
