"""What instruction traces show: bubbles, tiles, and findings within and across subcores."""
