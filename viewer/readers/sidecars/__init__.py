"""The small files beside a rank's main one."""
