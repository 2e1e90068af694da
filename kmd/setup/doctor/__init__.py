"""Find out why an agent does not prime, search or obey gates."""
