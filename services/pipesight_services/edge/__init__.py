"""The agent in a survey van: live alerts, and store and forward."""
