# US dollars per million tokens, from Anthropic's pricing page on the date below.
# Retired models are from earlier copies of it. Add a model only from a source you have opened.
date: 2026-08-20
models:
  claude-3-haiku:    {input: 0.25, output: 1.25, cache_write: 0.3, cache_write_1h: 0.5, cache_read: 0.03}
  claude-3-5-haiku:  {input: 0.8, output: 4, cache_write: 1, cache_write_1h: 1.6, cache_read: 0.08}
  claude-haiku-4-5:  {input: 1, output: 5, cache_write: 1.25, cache_write_1h: 2, cache_read: 0.1}
  claude-3-5-sonnet: {input: 3, output: 15, cache_write: 3.75, cache_write_1h: 6, cache_read: 0.3}
  claude-3-7-sonnet: {input: 3, output: 15, cache_write: 3.75, cache_write_1h: 6, cache_read: 0.3}
  claude-sonnet-4:   {input: 3, output: 15, cache_write: 3.75, cache_write_1h: 6, cache_read: 0.3}
  claude-sonnet-4-5: {input: 3, output: 15, cache_write: 3.75, cache_write_1h: 6, cache_read: 0.3}
  claude-sonnet-4-6: {input: 3, output: 15, cache_write: 3.75, cache_write_1h: 6, cache_read: 0.3}
  claude-sonnet-5:   {input: 2, output: 10, cache_write: 2.5, cache_write_1h: 4, cache_read: 0.2}
  claude-3-opus:     {input: 15, output: 75, cache_write: 18.75, cache_write_1h: 30, cache_read: 1.5}
  claude-opus-4:     {input: 15, output: 75, cache_write: 18.75, cache_write_1h: 30, cache_read: 1.5}
  claude-opus-4-1:   {input: 15, output: 75, cache_write: 18.75, cache_write_1h: 30, cache_read: 1.5}
  claude-opus-4-5:   {input: 5, output: 25, cache_write: 6.25, cache_write_1h: 10, cache_read: 0.5}
  claude-opus-4-6:   {input: 5, output: 25, cache_write: 6.25, cache_write_1h: 10, cache_read: 0.5}
  claude-opus-4-7:   {input: 5, output: 25, cache_write: 6.25, cache_write_1h: 10, cache_read: 0.5}
  claude-opus-4-8:   {input: 5, output: 25, cache_write: 6.25, cache_write_1h: 10, cache_read: 0.5}
  claude-opus-5:     {input: 5, output: 25, cache_write: 6.25, cache_write_1h: 10, cache_read: 0.5}
  claude-fable-5:    {input: 10, output: 50, cache_write: 12.5, cache_write_1h: 20, cache_read: 1}
  claude-mythos-5:   {input: 10, output: 50, cache_write: 12.5, cache_write_1h: 20, cache_read: 1}
  # From later, undated copies of the page.
  claude-opus-5-5:   {input: 4, output: 20, cache_write: 5, cache_write_1h: 8, cache_read: 0.2}
  claude-fable-5-1:  {input: 10, output: 50, cache_write: 12.5, cache_write_1h: 20, cache_read: 0.25}
  claude-mythos-5-1: {input: 10, output: 50, cache_write: 12.5, cache_write_1h: 20, cache_read: 0.25}
