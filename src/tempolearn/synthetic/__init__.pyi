from tempolearn.paradigms.context.synthetic.effects import ContextEffects as ContextEffects
from tempolearn.paradigms.mole.synthetic.effects import MoleEffects as MoleEffects
from tempolearn.synthetic.cohort import Cohort as Cohort
from tempolearn.synthetic.cohort import plan_cohort as plan_cohort
from tempolearn.synthetic.effects import Effects as Effects
from tempolearn.synthetic.effects import choose_effects as choose_effects
from tempolearn.synthetic.simulation import simulate as simulate
from tempolearn.synthetic.simulator import Simulator as Simulator
