"""A small project to write notes about, and notes added in this process."""

import json
import os
from pathlib import Path

from jouet.base.caller import Caller
from jouet.notes import adding
from jouet.store.checkout import Checkout

CART = '''\
"""A shopping cart."""

from shop.tax import tax_rate

MAX_ITEMS = 100


class Cart:
    def __init__(self, country):
        self.country = country
        self.items = []

    def add_item(self, price, quantity=1):
        if len(self.items) >= MAX_ITEMS:
            raise ValueError("the cart is full")
        self.items.append((price, quantity))

    def total(self):
        net = sum(price * quantity for price, quantity in self.items)
        return round_cents(net * (1 + tax_rate(self.country)))


def round_cents(amount):
    return round(amount, 2)
'''
TAX = """\
RATES = {"DE": 0.19, "FR": 0.2}


def tax_rate(country):
    return RATES.get(country, 0)


def is_exempt(customer):
    return customer.vat_number is not None
"""
CLIENT = """\
export class Client {
  async fetchOrders(page: number) {
    return retryRequest(() => fetch(`/orders?page=${page}`));
  }
}

export function retryRequest(send: () => Promise<Response>) {
  return send().catch(send);
}
"""
PROJECT = {
    "shop/cart.py": CART,
    "shop/tax.py": TAX,
    "web/client.ts": CLIENT,
    "Makefile": "test:\n\tpytest -x\n",
}


def sample_project(repo):
    repo.commit(PROJECT, "add the shop")
    return repo


def caller_in(repo, **env):
    return Caller(Path(repo), os.environ | env, os.getpid())


def checkout_of(repo, **env):
    return Checkout.of(caller_in(repo, **env))


def typed_note(
    title="Totals are rounded once",
    body="Tax is added to the net sum, and only the result is rounded.",
    deps=("shop/cart.py:Cart.total",),
    kind="rule",
    **fields,
):
    """A note as a user types it. A dep is `path`, `path:Symbol` or a dict."""
    return {"kind": kind, "title": title, "body": body, "deps": list(deps), **fields}


def add_notes(repo, notes):
    """Store typed notes in one batch, and return them as stored."""
    entries = adding.read("\n".join(map(json.dumps, notes)))
    return [added.note for added in adding.add(checkout_of(repo), entries)]


def add_note(repo, *args, **fields):
    """Store one note, given as to `typed_note`. The same note twice is stored once."""
    return add_notes(repo, [typed_note(*args, **fields)])[0]
