"""How are Storm and Redis got, run and given the topology?"""
