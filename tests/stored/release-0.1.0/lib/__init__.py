from helper import WEIGHT
