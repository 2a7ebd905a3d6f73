# Perl starts in a millisecond, which keeps 38,400 processes affordable.
my ($seed, $shift, $pause) = @ARGV;
my $noise = 43758.5453 * abs sin($seed * 12.9898 + $shift * 78.233);
select(undef, undef, undef, $pause);
printf qq({"score": %.6f}\n), $shift + $noise - int $noise;
