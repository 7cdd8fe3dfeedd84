"""The two published methods: communities on a social axis, and POLAR's batch study."""
