"""From findings to a survey: codes, grades and exports."""
