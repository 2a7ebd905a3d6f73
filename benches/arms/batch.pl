my ($start, $count, $shift, $out) = @ARGV;
srand(($start * 2654435761 + $shift * 40503) % 2**32);
open my $table, '>', $out or die "$out: $!";
printf $table qq({"seed": %d, "score": %.6f}\n), $_, $shift + rand for $start .. $start + $count - 1;
