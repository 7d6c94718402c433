"""From a check's findings to a verdict: waivers, the baseline, and tidying both."""
