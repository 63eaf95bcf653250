"""The window around the views: menus, tabs and the start page."""
