SOURCE = "users"


def sort(listing, column):
    listing.ordering = column
