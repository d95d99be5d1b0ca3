"""The five tabs of the main screen."""
