"""A first study file, from a look at the data files.

Columns are judged by their contents as well as their headers:

- A start and an end are two columns of dates that run in order. Birth dates lie over 16 years
  before the other dates, and a date that is a set interval after another is a due date.
- People, orders, custody and periods are told apart by names, headers and categories, and by how
  many of the assessed people a file covers.
- A preset needs its name, together with its item count or its range.
- A scale with one score for each person is static.
- Answers in words get the scores that make them add up to the total, or else those of words such
  as low, moderate and high.
- Official levels are ordered by their numerals or words, or else by mean score.
"""
