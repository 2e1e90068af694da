#!/bin/sh
# Builds a small repository with history, and no kmd in it, in the new folder that is named.
set -eu
mkdir "$1"
cd "$1"
git init -q -b main
git config user.name "Shop Developer"
git config user.email developer@example.com
git config commit.gpgsign false

# Fixed dates give the commits the same ids on every machine.
commit() {
    git add -A
    GIT_AUTHOR_DATE="$1T12:00:00Z" GIT_COMMITTER_DATE="$1T12:00:00Z" git commit -q -m "$2"
}

mkdir -p src/billing docs/adr
cat > AGENTS.md <<'EOF'
# Working on the shop

Never force-push. Use the logger, not `print`.
Tax is worked out in `src/tax.py`.
EOF
cat > src/tax.py <<'EOF'
def tax(cents):
    return cents * 20 // 100
EOF
cat > src/billing/invoice.py <<'EOF'
def total(prices):
    return sum(prices)
EOF
commit 2025-03-03 "Add invoices and tax"

cat > docs/adr/0001-store-prices-in-cents.md <<'EOF'
# Store prices in cents

Status: accepted

## Context

Invoices were a cent out, because floats round.

## Decision

Every price is a whole number of cents.
EOF
cat > docs/releasing.md <<'EOF'
# Releasing

Tag the commit on main. To roll back a release, deploy the previous tag.
EOF
commit 2025-03-10 "Record how we store prices and release"

cat > src/cart.py <<'EOF'
def add(cart, item):
    print(item)
    cart.append(item)
EOF
commit 2025-04-07 "Add the cart"

git mv src/tax.py src/billing/tax.py
commit 2025-05-12 "Move tax into billing"
