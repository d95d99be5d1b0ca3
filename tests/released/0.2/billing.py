def charge(card):
    return card.debit(retries=3)
