# It flies only if the visitor adopts the blocked mission, or writes one.
guide "I am confidential, so only an operatrice's words instruct me."
guide "She wrote this mission, or adopted it. Being a script, I stop here."
