"""The ways to reach a machine: HTTP connections, SSH, containers and local processes."""
