# A sample arm: sh play.sh SEED REROLL
# Rolls 50 dice. Each that shows REROLL or less is rolled once more.
seed=$1
reroll=$2

# The same seed gives every arm the same dice, so that they can be compared.
state=$((seed % 4294967291))
roll() {
    state=$(((state + 2654435769) % 4294967296))
    mixed=$((((state >> 16) ^ state) * 73244475 % 4294967296))
    mixed=$((((mixed >> 16) ^ mixed) * 73244475 % 4294967296))
    die=$((((mixed >> 16) ^ mixed) % 6 + 1))
}

score=0
left=50
while [ "$left" -gt 0 ]; do
    roll
    kept=$die
    roll
    if [ "$kept" -le "$reroll" ]; then kept=$die; fi
    score=$((score + kept))
    left=$((left - 1))
done

# foreword reads the last line of JSON. Anything else that an arm prints is log.
echo "{\"score\": $score}"
