"""Works out which clusters a tree of files describes, and what each of them would hold."""
