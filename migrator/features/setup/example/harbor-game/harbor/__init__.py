"""Harbor: chart islands, trade goods, hire a crew."""
