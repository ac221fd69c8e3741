"""The shipped networks beside YuNet and opentrack's network."""
