_target_: theirs.moody
count: 3
label: Moody
files: [../notes.txt]
