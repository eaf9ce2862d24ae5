"""The methods of InspectionService, written once, and the two transports that serve them."""
